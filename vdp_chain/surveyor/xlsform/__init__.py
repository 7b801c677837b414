"""Turns an XLSForm, as ODK and KoboToolbox use, into a survey file."""
