"""The reference for chat: a bare FastAPI route that answers at once, or after `wait_s`, and counts calls in flight."""

import asyncio
import sys
from typing import Any

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()
in_flight = {"now": 0, "most": 0}


class Request(BaseModel):
    messages: list[dict[str, str]]
    wait_s: float = 0


@app.post("/chat/completions")
async def complete(request: Request) -> dict[str, Any]:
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
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning", access_log=False)
