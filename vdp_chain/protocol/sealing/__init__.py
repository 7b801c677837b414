"""What sealed surveys add: trustees, their acceptances and shares, and the tables that they open."""
