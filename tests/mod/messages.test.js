import assert from "node:assert/strict";
import { test } from "node:test";

import { failure, MESSAGES } from "../../hooks/messages.js";

test("every message exists in both languages", () => {
  for (const name of Object.keys(MESSAGES)) {
    assert.match(failure(name, "cause", ["en", "Japanese"]), /^[ -~]+: cause$/);
    assert.match(failure(name, "cause", ["auto", "Japanese"]), /^[^ -~]+: cause$/);
  }
});
