"""A toy task that exists only in the tests: each answer is a number, which is right if it is close enough."""

from goldline.frozen import frozen
from goldline.tasks.settings import NUMBER, TaskSettings, option


@frozen
class Settings(TaskSettings):
    tolerance: float = option(NUMBER, "X", "How far off a right estimate may be.", default=0.0)
