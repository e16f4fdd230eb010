// Preloaded into mcp-remote, which has no option for this: the program that would open its sign-in page does nothing.
const processes = require("child_process");
const spawn = processes.spawn;
const isSignIn = (word) => [word, Buffer.from(word, "base64").toString("utf16le")].some((text) => text.includes("code_challenge="));
processes.spawn = function (command, args, ...rest) {
  const opens = Array.isArray(args) && args.map(String).some(isSignIn);
  return opens ? spawn(process.execPath, ["-e", ""], { stdio: "ignore" }) : spawn.call(this, command, args, ...rest);
};
require("module").syncBuiltinESMExports();
