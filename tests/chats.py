"""A conversation in LoCoMo's format, for the tests of open answers."""


def conversation(food, *more_questions):
    texts = [f"I bought a {food}.", "I went by tram.", "It was yesterday.", "Goodbye."]
    turns = [{"speaker": "Ana", "dia_id": f"D1:{n}", "text": it} for n, it in enumerate(texts, 1)]
    questions = [
        {"question": "What did Ana buy?", "answer": food, "evidence": ["D1:1"], "category": 4},
        {"question": "How did Ana go?", "answer": "by tram", "evidence": ["D1:2"], "category": 4},
        *more_questions,
    ]
    sessions = {"session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"}
    return {"sample_id": food, "conversation": sessions, "qa": questions}
