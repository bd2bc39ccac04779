"""What an optimizer works through. It holds search logic only, and cannot get around these parts."""
