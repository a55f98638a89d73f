"""The baseline: a minimal FastAPI service for the same body, which returns only the means."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Request(BaseModel):
    losses: dict[str, list[float]]


@app.post("/v1/select")
def compute_means(request: Request) -> dict[str, float]:
    return {name: sum(values) / len(values) for name, values in request.losses.items()}


@app.get("/health")
def get_health() -> str:
    return "ok"
