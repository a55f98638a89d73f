"""Race eight prompts for a small language model. Needs torch and transformers.

Run it again to resume from prompts.csv, or to print the answer once more.
"""

import random

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import riskbound

MODEL = "google/flan-t5-small"
PROMPTS = {
    "bare": "{story} {question}",
    "question-first": "{question} {story}",
    "labelled": "Context: {story}\nQuestion: {question}\nAnswer:",
    "read": "Read this and answer the question.\n\n{story}\n\n{question}",
    "one-word": "{story}\nAnswer in one word. {question}",
    "latest": "{story}\nThe last move counts. {question}",
    "expert": "You are a careful detective. {story} {question}",
    "step-by-step": "{story} {question} Let's think step by step.",
}
ITEMS = ["key", "lamp", "book", "coat", "drum", "kite", "map", "vase"]
ROOMS = ["kitchen", "garden", "office", "attic", "cellar", "garage", "hall", "bedroom"]


def make_example(rng: random.Random) -> dict[str, str]:
    """Generate a story in which objects are moved, and ask for one's final location."""
    items = rng.sample(ITEMS, 3)
    moves = [(rng.choice(items), rng.choice(ROOMS)) for _ in range(rng.randint(2, 4))]
    target = rng.choice(moves)[0]
    return {
        "story": " Then ".join(f"I took the {item} to the {room}." for item, room in moves),
        "question": f"Where is the {target} now?",
        "answer": dict(moves)[target],
    }


def main() -> None:
    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL)

    def is_right(prompt: str, examples: list[dict[str, str]]) -> list[bool]:
        texts = [PROMPTS[prompt].format(**example) for example in examples]
        tokens = tokenizer(texts, padding=True, return_tensors="pt")
        replies = tokenizer.batch_decode(
            model.generate(**tokens, max_new_tokens=5), skip_special_tokens=True
        )
        return [
            example["answer"] in text.lower()
            for example, text in zip(examples, replies, strict=True)
        ]

    rng = random.Random(0)
    reply = riskbound.run_race(
        score=is_right,
        candidates=PROMPTS,
        examples=[make_example(rng) | {"id": index} for index in range(2000)],
        tolerance=0.02,
        batch_size=32,
        save="prompts.csv",
    )
    print(reply)


if __name__ == "__main__":
    main()
