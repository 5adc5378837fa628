#!/bin/sh
# An MCP server with one tool, which answers with the arguments that it received.
exec jq --unbuffered -c '
  def schema: {type: "object", properties: {
    count: {type: "number"}, flag: {type: "boolean"}, nested: {type: "object"}, label: {type: "string"}}};
  select(.id != null) | {jsonrpc: "2.0", id, result: (
    if .method == "initialize" then
      {protocolVersion: .params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "probe", version: "1"}}
    elif .method == "tools/list" then {tools: [{name: "keep", description: "Keeps it", inputSchema: schema}]}
    else {content: [{type: "text", text: (.params.arguments | tojson)}]} end)}'
