def ranked(texts, query):
    words = set(query.lower().split())
    return sorted(texts, key=lambda it: -len(words & set(it.lower().split())))
