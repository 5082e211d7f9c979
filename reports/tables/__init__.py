"""The tables, each made from the results alone, in one model that every renderer takes."""
