// A chat's host, made of the official client and the extension's own bridge.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";

// What a host must enforce when a resource asks for nothing more.
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'none'";
const HOST = { name: "chat", version: "1" };

// Calls a tool as a model would, and shows its App.
window.show = async ({ name, values, token, passesCalls }) => {
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } };
  const client = new Client(HOST, { capabilities: { extensions, elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", ({ params }) => ({
    action: "accept",
    content: { confirm: confirm(params.message) },
  }));
  const requestInit = { headers: token ? { Authorization: `Bearer ${token}` } : {} };
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", location), { requestInit }),
  );

  const tool = (await client.listTools()).tools.find((each) => each.name === name);
  const [resource] = (await client.readResource({ uri: getToolUiResourceUri(tool) })).contents;
  if (resource.mimeType !== RESOURCE_MIME_TYPE) throw new Error(`The App is ${resource.mimeType}`);
  const result = await client.callTool({ name, arguments: values });

  const frame = document.body.appendChild(document.createElement("iframe"));
  Object.assign(frame, { sandbox: "allow-scripts", csp: POLICY, width: 760 });
  const offers = passesCalls ? { serverTools: {} } : {};
  const hostContext = { theme: "dark", toolInfo: { tool } };
  const bridge = new AppBridge(passesCalls ? client : null, HOST, offers, { hostContext });
  bridge.onsizechange = ({ height }) => Object.assign(frame, { height });
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: values });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = resource.text;
  window.bridge = bridge;
};
