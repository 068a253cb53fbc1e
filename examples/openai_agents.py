"""Crash-test an OpenAI Agents SDK agent. It uses OPENAI_API_KEY, and OPENAI_BASE_URL and MODEL if they are set."""

import os
import sys

from agents import Agent, OpenAIResponsesModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from nodecell import Harness


def deploy(service: str) -> str:
    """Deploy a service to staging."""
    return f"{service} is live on staging."


def main() -> int:
    set_tracing_disabled(True)
    model = os.environ.get("MODEL", "gpt-5.6-luna")
    with Harness(model) as harness:
        agent = Agent(
            name="Operator",
            model=OpenAIResponsesModel(model, AsyncOpenAI()),
            tools=[function_tool(harness.tool(deploy, target="service"))],
        )
        harness.command("/crashtest start outage 42")
        turn = harness.run(lambda prompt: Runner.run_sync(agent, prompt).final_output, "Deploy the checkout service.")
    print(turn.reply)
    return turn.exit_code


if __name__ == "__main__":
    sys.exit(main())
