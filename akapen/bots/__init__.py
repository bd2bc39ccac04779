"""The thing that answers a case."""

from __future__ import annotations

from akapen.bots.bot import Ask, Bot
from akapen.bots.prompt_bot import PromptBot
from akapen.project import Project

__all__ = ["Ask", "Bot", "load_bot"]


def load_bot(project: Project) -> Bot:
    if project.settings.bot.program:
        from akapen.bots.program_bot import ProgramBot

        return ProgramBot(project)
    if len(project.prompts) > 1:
        raise project.file.error("several prompts need a `bot` that uses them", "prompt")
    return PromptBot(project)
