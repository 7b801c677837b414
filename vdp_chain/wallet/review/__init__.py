"""Works out what answering a survey would reveal and cost, before the holder agrees."""
