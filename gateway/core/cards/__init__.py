"""The parts of a request's card. `flows/draw_card.py` puts them together."""
