"""Ranking stored records, and writing the ranking in several formats.

Records are chosen in `selection`, grouped into rows in `tables`, scored by `ranking` and combined
across tasks in `board`. `text`, `page` and `figures` write the result, with what they share in
`formatting`. Scores are DGR (degradation), the mean risk on the levels above those trained on.
"""
