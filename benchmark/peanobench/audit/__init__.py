"""`peano check`: does a task keep its contract with the suite, and do its levels get harder?"""
