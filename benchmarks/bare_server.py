"""The reference: FastAPI routes that validate a body with pydantic, and give a fixed reply."""

import asyncio
import os
from datetime import datetime
from typing import Any

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()
in_flight = {"now": 0, "most": 0}


class Event(BaseModel):
    id: str
    text: str
    time: datetime
    session: str
    source: str
    metadata: dict[str, str]


class Batch(BaseModel):
    agent: str
    events: list[Event]


class Query(BaseModel):
    agent: str
    query: str
    k: int
    time: datetime


@app.post("/store")
async def store(batch: Batch) -> dict[str, int]:
    return {"stored": len(batch.events)}


@app.post("/retrieve")
async def retrieve(query: Query) -> dict[str, list[str]]:
    return {"hits": []}


class Chat(BaseModel):
    messages: list[dict[str, str]]
    wait_s: float = 0


@app.post("/chat/completions")
async def complete(request: Chat) -> dict[str, Any]:
    """Answers at once, or after `wait_s`, and counts such calls in flight."""
    if request.wait_s:
        in_flight["now"] += 1
        in_flight["most"] = max(in_flight.values())
        await asyncio.sleep(request.wait_s)
        in_flight["now"] -= 1
    choice = {"message": {"role": "assistant", "content": "Under the watering can."}, "finish_reason": "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 500, "completion_tokens": 6}}


@app.post("/most")
async def most() -> int:
    """Since it was last asked."""
    found, in_flight["most"] = in_flight["most"], 0
    return found


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(os.environ["MEMCURVE_PORT"]), log_level="warning", access_log=False)
