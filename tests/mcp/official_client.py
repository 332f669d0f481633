"""The official MCP client against `acc-lsp mcp`, whose path is in ACC_LSP."""

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from mcp import ClientSession, StdioServerParameters, stdio_client, types
from pydantic import FileUrl

BINARY = os.environ["ACC_LSP"]
LOGIN = "src/auth/login.ts"
PLAN = "[{id: notes, outcome: Write the notes, scopes: [notes.txt]}]"

# One call of each tool, in an order that works on the demo, and a field of its result.
CALLS: dict[str, tuple[dict[str, Any], str]] = {
    "claim": ({"scopes": ["notes.txt"], "note": "drafting", "lease": "5m"}, "claims"),
    "renew": ({"lease": "2h"}, "claims"),
    "owner": ({"path": "notes.txt"}, "mine"),
    "release": ({"scopes": ["notes.txt"]}, "released"),
    "agents": ({}, "workers"),
    "check": ({"severity": "warn"}, "diagnostics"),
    "conflicts": ({}, "conflicts"),
    "accept": ({"path": "src", "as_coordinator": True}, "closed"),
    "context": ({"path": LOGIN}, "sections"),
    "impact": ({"path": LOGIN}, "affected_tests"),
    "graph": ({"files": True}, "edges"),
    "plan": ({"tasks": PLAN}, "waves"),
    "tasks": ({"action": "add", "tasks": PLAN}, "added"),
    "handoff": ({"handoff": "status: done"}, "handoff"),
}


def schemas_in(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_in(inner)


class OfficialClient(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1"}
        demo = subprocess.check_output([BINARY, "--json", "demo", self.home / "a b"], env=self.env)
        self.root = Path(json.loads(demo)["result"]["root"])

    @asynccontextmanager
    async def session(self, cwd: Path) -> AsyncIterator[ClientSession]:
        async def roots(context: object) -> types.ListRootsResult:
            return types.ListRootsResult(roots=[types.Root(uri=FileUrl(self.root.as_uri()))])

        server = StdioServerParameters(command=BINARY, args=["mcp"], cwd=cwd, env=self.env)
        async with (
            stdio_client(server) as (read, write),
            ClientSession(read, write, list_roots_callback=roots) as session,
        ):
            await session.initialize()
            yield session

    async def test_the_list_is_short_and_its_schemas_are_plain(self) -> None:
        async with self.session(self.root) as session:
            tools = (await session.list_tools()).tools
        self.assertEqual({tool.name for tool in tools}, set(CALLS))
        for tool in tools:
            self.assertLess(len(tool.model_dump_json(exclude_none=True)), 1500, tool.name)
            for schema in schemas_in(tool.inputSchema):
                self.assertIsInstance(schema["type"], str, tool.name)
                plain = {"type", "description", "enum", "items", "properties", "required"}
                self.assertLessEqual(set(schema), plain, tool.name)
            self.assertLessEqual(set(CALLS[tool.name][0]), set(tool.inputSchema["properties"]))

    async def test_each_tool_answers_as_data_and_as_text(self) -> None:
        (self.root / LOGIN).write_text("// An edit inside another worker's claim.\n")
        async with self.session(self.root) as session:
            for name, (arguments, field) in CALLS.items():
                result = await session.call_tool(name, arguments)
                (text,) = result.content
                assert isinstance(text, types.TextContent) and result.structuredContent
                self.assertFalse(result.isError, text.text)
                self.assertEqual(json.loads(text.text), result.structuredContent)
                self.assertTrue(result.structuredContent[field], text.text)

    async def test_a_server_outside_the_project_finds_it_and_names_the_holder(self) -> None:
        async with self.session(self.home) as session:
            result = await session.call_tool("claim", {"scopes": [LOGIN]})
        assert result.structuredContent
        self.assertTrue(result.isError)
        self.assertIn("claimed by `auth-agent`", result.structuredContent["message"])


if __name__ == "__main__":
    unittest.main()
