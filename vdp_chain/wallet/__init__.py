"""The holder's side: secrets, consent, the privacy budget and answering."""
