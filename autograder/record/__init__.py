"""Keep every hand-in and every mark, and derive what counts. Nothing here is overwritten.

`events` are appended to a `journal`, and `history` is what they add up to. `receipts` and
`gradebook` bring in hand-ins and marks. `counting` and `standings` work out the grades.
"""
