"""Let people mark, one question at a time.

One `page` serves both ways of working: live from the `server`, or in a `packet` on an assistant's
laptop. `room` is what it shows and stores, and `work` is one student's `notebook` as HTML.
"""
