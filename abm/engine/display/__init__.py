"""What a model tells the page and the plots: its panels, and the words for its measures."""
