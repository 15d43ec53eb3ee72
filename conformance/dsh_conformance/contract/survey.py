"""What a boot has shown about a subject."""

from pydantic import BaseModel


class Survey(BaseModel):
    contracts: list[str] = []
    unchecked: list[str] = []  # Tool contracts of a subject that is checked as a service.
    tools: list[str] = []
    late_by: float = 0
    stock_profile: bool = False
