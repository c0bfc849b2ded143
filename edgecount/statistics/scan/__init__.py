"""Sets of rows chosen without the labels. Each one's count of x rows gives an exact test."""
