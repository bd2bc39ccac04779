"""The example shop's support bot, as DSPy modules."""

from ec_support.bot import SupportBot, TwoStepSupportBot

__all__ = ["SupportBot", "TwoStepSupportBot"]
