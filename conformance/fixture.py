"""The server that the conformance suite expects, written with the public API alone."""

import asyncio
import binascii
import sys

from chipmcp import Bool, Float, Int, McpError, Server, Str, ToolError
from chipmcp.content import Audio, Embedded, Image
from chipmcp.http import serve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.context import Context
    from chipmcp.hints import Any, Decorator, Json

PNG = binascii.a2b_base64(  # one red pixel
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
WAV = (  # one silent sample
    b"RIFF%\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data\x01\0\0\0\x80"
)
NAME = Str("name")

server = Server("chipmcp-fixture", "1.0.0")


def asking(description: str, *arguments: "Any", **options: "Any") -> "Decorator":
    return server.tool(description, *arguments, context=True, **options)


def field(answer: "Json", name: str) -> "Any":
    return answer.get("content", {}).get(name)


# Content


@server.tool("Returns text.")
def test_simple_text() -> str:
    return "This is a simple text response for testing."


@server.tool("Returns an image.")
def test_image_content() -> Image:
    return Image(PNG, "image/png")


@server.tool("Returns audio.")
def test_audio_content() -> Audio:
    return Audio(WAV, "audio/wav")


@server.tool("Returns a resource.")
def test_embedded_resource() -> Embedded:
    return Embedded("test://embedded-resource", "This is an embedded resource content.")


@server.tool("Returns several kinds of content.")
def test_multiple_content_types() -> "list[Any]":
    data = Embedded(
        "test://mixed-content-resource", '{"test":"data","value":123}', "application/json"
    )
    return ["Multiple content types test:", Image(PNG, "image/png"), data]


@server.tool("Always fails.")
def test_error_handling() -> None:
    raise ToolError("This tool intentionally returns an error for testing")


@server.tool("Greets.", NAME)
def greet(name: str) -> str:
    return "Hello, %s!" % name


@server.tool("Has an argument that is mirrored in a header.", Str("region", header="Region"))
def test_custom_header(region: str) -> str:
    return region


TEXT = {"type": "string"}
CONTACT = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {
        "address": {
            "$anchor": "addressDef",
            "type": "object",
            "properties": {"street": TEXT, "city": TEXT},
        }
    },
    "properties": {
        "name": TEXT,
        "address": {"$ref": "#/$defs/address"},
        "contactMethod": {"type": "string", "enum": ["phone", "email"]},
        "phone": TEXT,
        "email": TEXT,
    },
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


@server.tool("Tool with JSON Schema 2020-12 features", schema=CONTACT)
def json_schema_2020_12_tool(**contact: "Any") -> "Json":
    return contact


# Messages ahead of the result


@asking("Logs three times.")
async def test_tool_with_logging(ctx: "Context") -> str:
    for message in "Tool execution started", "Tool processing data", "Tool execution completed":
        await ctx.info(message)
        await asyncio.sleep(0.05)
    return "Logged."


asking("Logs three times.", name="test_logging_tool")(test_tool_with_logging)


@asking("Reports progress.")
async def test_tool_with_progress(ctx: "Context") -> str:
    for done in 0, 50, 100:
        await ctx.progress(done, 100)
        await asyncio.sleep(0.05)
    return "Done."


@asking("Closes its stream before it answers.")
async def test_reconnection(ctx: "Context") -> str:
    await ctx.close_sse_stream()
    await asyncio.sleep(0.1)
    return "Reconnected."


@server.tool("Adds a tool and removes it again.")
def test_trigger_tool_change() -> None:
    server.tool("Lives for an instant.", name="passing")(test_simple_text)
    server.remove_tool("passing")


@server.tool("Adds a prompt and removes it again.")
def test_trigger_prompt_change() -> None:
    server.prompt("Lives for an instant.", name="passing")(test_simple_text)
    server.remove_prompt("passing")


# Questions


@asking("Asks the client's model.", Str("prompt"))
async def test_sampling(ctx: "Context", prompt: str) -> str:
    return "LLM response: %s" % field(await ctx.sample(prompt, 100), "text")


@asking("Asks the user.", Str("message"))
async def test_elicitation(ctx: "Context", message: str) -> str:
    fields = Str("username", "User's response"), Str("email", "User's email address")
    return "User response: %s" % await ctx.elicit(message, *fields)


@asking("Asks with defaults.")
async def test_elicitation_sep1034_defaults(ctx: "Context") -> str:
    return "Elicitation completed: %s" % await ctx.elicit(
        "Check these.",
        Str("name", default="John Doe"),
        Int("age", default=30),
        Float("score", default=95.5),
        Str("status", choices=("active", "inactive", "pending"), default="active"),
        Bool("verified", default=True),
    )


@asking("Asks with every kind of choice.")
async def test_elicitation_sep1330_enums(ctx: "Context") -> str:
    plain = {"type": "string", "enum": ["option1", "option2", "option3"]}
    titled = [{"const": "value%d" % n, "title": "Choice %d" % n} for n in (1, 2, 3)]
    properties = {
        "untitledSingle": plain,
        "titledSingle": {"type": "string", "oneOf": titled},
        "legacyEnum": dict(TEXT, enum=["opt1", "opt2", "opt3"], enumNames=["One", "Two", "Three"]),
        "untitledMulti": {"type": "array", "items": plain},
        "titledMulti": {"type": "array", "items": {"anyOf": titled}},
    }
    answer = await ctx.elicit("Choose.", schema={"type": "object", "properties": properties})
    return "Elicitation completed: %s" % answer


@asking("Asks for a name.")
async def test_input_required_result_elicitation(ctx: "Context") -> str:
    return "Hello, %s!" % field(
        await ctx.elicit("What is your name?", NAME, key="user_name"), "name"
    )


asking("Asks for a name.", name="test_streaming_elicitation")(
    test_input_required_result_elicitation
)


@asking("Asks the client's model.")
async def test_input_required_result_sampling(ctx: "Context") -> str:
    answer = await ctx.sample("What is the capital of France?", 100, key="capital_question")
    return field(answer, "text")


asking("Needs sampling.", name="test_missing_capability")(test_input_required_result_sampling)


@asking("Asks for the roots.")
async def test_input_required_result_list_roots(ctx: "Context") -> "list[Json]":
    return await ctx.roots(key="client_roots")


@asking("Asks to confirm.")
async def test_input_required_result_request_state(ctx: "Context") -> str:
    return "state-ok: %s" % field(
        await ctx.elicit("Please confirm", Bool("ok"), key="confirm"), "ok"
    )


asking("Asks to confirm.", name="test_input_required_result_tampered_state")(
    test_input_required_result_request_state
)


@asking("Asks, in one round, all that the client can answer.")
async def test_input_required_result_multiple_inputs(ctx: "Context") -> "list[Any]":
    questions = []
    if ctx.can("elicitation"):
        questions.append(ctx.elicit("What is your name?", NAME, key="user_name"))
    if ctx.can("sampling"):
        questions.append(ctx.sample("Generate a greeting", 50, key="greeting"))
    if ctx.can("roots"):
        questions.append(ctx.roots(key="client_roots"))
    return await asyncio.gather(*questions)


asking("Asks what it can.", name="test_input_required_result_capabilities")(
    test_input_required_result_multiple_inputs
)


@asking("Asks twice in turn.")
async def test_input_required_result_multi_round(ctx: "Context") -> str:
    first = await ctx.elicit("Step 1: What is your name?", NAME, key="step1")
    second = await ctx.elicit("Step 2: What is your favorite color?", Str("color"), key="step2")
    return "%s likes %s." % (field(first, "name"), field(second, "color"))


# Tasks


@server.tool("Sleeps.", Float("seconds", min=0, default=0), Str("label", default=""), task=True)
async def slow_compute(seconds: float, label: str) -> str:
    await asyncio.sleep(seconds)
    return "Computed %s" % label


@server.tool("Fails after a second.", task="required")
async def failing_job() -> None:
    await asyncio.sleep(1)
    raise ToolError("The job failed.")


@server.tool("Ends in a protocol error.", task=True)
async def protocol_error_job() -> None:
    raise McpError(-32603, "The job broke down.")


@asking("Asks before it would delete.", Str("filename", default="a file"), task=True)
async def confirm_delete(ctx: "Context", filename: str) -> str:
    answer = await ctx.elicit("Delete %s?" % filename, Bool("confirm", default=False))
    return "Deleted." if field(answer, "confirm") else "Kept."


@asking("Asks two things at once.", task=True)
async def multi_input(ctx: "Context") -> "list[Any]":
    name, confirm = Str("name", default=""), Bool("confirm", default=False)
    return await asyncio.gather(ctx.elicit("Your name?", name), ctx.elicit("Go on?", confirm))


@asking("Asks for a name, then greets it as a task.", task="required", asks_first=True)
async def test_tool_with_task(ctx: "Context") -> str:
    greeting = await test_input_required_result_elicitation(ctx)
    await ctx.start_task()
    return greeting


# Resources and prompts


@server.resource("test://static-text", "Text.")
def static_text() -> str:
    return "This is the content of the static text resource."


server.resource("test://watched-resource", "Text to subscribe to.", name="watched")(static_text)


@server.resource("test://static-binary", "An image.", mime_type="image/png")
def static_binary() -> bytes:
    return PNG


@server.resource("test://template/{id}/data", "Data for an id.")
def template(id: str) -> "Json":
    return {"id": id, "templateTest": True, "data": "Data for ID: " + id}


@server.prompt("Has no arguments.")
def test_simple_prompt() -> str:
    return "This is a simple prompt for testing."


@server.prompt("Has two arguments.", Str("arg1", complete=("paris", "park", "party")), Str("arg2"))
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return "Prompt with arguments: arg1='%s', arg2='%s'" % (arg1, arg2)


@server.prompt("Embeds a resource.", Str("resourceUri"))
def test_prompt_with_embedded_resource(resourceUri: str) -> "list[Any]":
    embedded = Embedded(resourceUri, "Embedded resource content for testing.")
    return [embedded, "Please process the embedded resource above."]


@server.prompt("Holds an image.")
def test_prompt_with_image() -> "list[Any]":
    return [Image(PNG, "image/png"), "Please analyze the image above."]


@server.prompt("Asks for its context.", context=True)
async def test_input_required_result_prompt(ctx: "Context") -> str:
    question = "What context should the prompt use?"
    return "Use %s." % field(
        await ctx.elicit(question, Str("context"), key="user_context"), "context"
    )


asyncio.run(serve(server, port=int(sys.argv[1])))
