"""The life of a job: its states, where they are kept, and who may change them."""
