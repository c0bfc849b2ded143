"""Files of text: their encoding, delimited and aligned tables, and JSON."""
