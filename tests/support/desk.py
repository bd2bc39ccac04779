"""A tiny help desk whose scripted model gets a label right only once the prompt has its rule."""

import json

from tests.support.server import text_of

POLICY = "# Refund policy\nNever  promise a refund.\t\n\n## Exceptions\nOnly a manager may.\n\n"
PROMPT = f"# Task\nClassify the customer's message.\n\n{POLICY}# Format\nBe brief.\n"
RULES = {"refund": "Money back means refund.", "delivery": "A parcel means delivery."}
WORDS = {"refund": "money", "delivery": "parcel", "other": "hello"}
SIZES = {"train": 12, "val": 9, "test": 30}


def cases(split, count):
    labels = list(WORDS)
    return [
        {
            "id": f"{split}{n}",
            "text": f"{WORDS[labels[n % 3]]} {split}-case {chr(97 + n % 26) * (3 + n // 26)}",
            "label": labels[n % 3],
        }
        for n in range(count)
    ]


def label_for(body):
    *earlier, last = (message["content"] for message in body["messages"])
    for label, rule in RULES.items():
        shown = any(f'"{label}"' in turn for turn in earlier[1:])
        if f"{WORDS[label]} " in last and (rule in text_of(body) or shown):
            return label
    return "other"


def task(body):
    return json.dumps({"label": label_for(body)})


def with_next_rule(text):
    return (
        text.rstrip()
        + "".join(f"\n{rule}" for rule in [r for r in RULES.values() if r not in text][:1])
        + "\n"
    )


def reflection(body):
    asked = text_of(body)
    if "<editable>" not in asked:
        return "OK"
    text = asked.split("<editable>")[1].split("</editable>")[0].strip()
    return f"<new_text>\n{with_next_rule(text)}</new_text>"


def write_cases(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


class Desk:
    """A project folder, with the servers of its task and reflection models."""

    def __init__(self, folder, serve):
        self.folder = folder
        self.task, self.reflection = serve(task), serve(reflection)
        folder.mkdir()
        (folder / "prompt.md").write_text(PROMPT)
        for split, count in SIZES.items():
            write_cases(folder / f"{split}.jsonl", cases(split, count))
        self.settings = {
            "locked": ["Refund policy"],
            "max_chars": 300,
            "data": {split: f"{split}.jsonl" for split in SIZES},
            "inputs": ["text"],
            "outputs": {"label": {"enum": list(WORDS)}},
            "checks": [{"type": "equals", "field": "label"}],
            "models": {"task": self.task.model(), "reflection": self.reflection.model("big")},
        }
        self.set()

    def __fspath__(self):
        return str(self.folder)

    def set(self, **settings):
        """One setting a line, so that tests can tell line numbers."""
        self.settings |= settings
        lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in self.settings.items()]
        (self.folder / "akapen.yaml").write_text("".join(lines), encoding="utf-8")

    def set_model(self, role, **settings):
        models = self.settings["models"]
        self.set(models=models | {role: models.get(role, {}) | settings})

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def change_cases(self, split, change):
        write_cases(self.folder / f"{split}.jsonl", [change(case) for case in cases(split, SIZES[split])])

    @property
    def calls(self):
        return len(self.task.requests) + len(self.reflection.requests)
