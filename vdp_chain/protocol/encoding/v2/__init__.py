"""Protocol 2's layouts, and the model of its circuit."""
