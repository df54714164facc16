// Calls a module's function as a script tool: arguments on stdin, the result on stdout.
const [entry, name, context] = process.argv.slice(1);

// What the module logs is not its result.
const print = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

const text = (value) => (typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? ""));

async function call() {
  const args = JSON.parse(await require("node:stream/consumers").text(process.stdin));
  const loaded = await import(require("node:url").pathToFileURL(entry));
  const owner = name in loaded ? loaded : loaded.default;
  if (typeof owner?.[name] !== "function") {
    return { success: false, error: `${entry} exports no function "${name}"` };
  }
  return owner[name](args, JSON.parse(context));
}

// It exits, since the module may have left timers running.
function finish(value) {
  if (value?.success === false) {
    print(text(value.error?.message ?? value.error ?? value.output ?? value), () => process.exit(1));
  } else {
    print(text(value?.success === true && "output" in value ? value.output : value), () => process.exit(0));
  }
}

function fail(error) {
  console.error(error instanceof Error ? `${error.name}: ${error.message}` : error);
  process.exit(1);
}

process.once("beforeExit", () => fail(`${name} returned a promise that nothing will settle`));
call().then(finish).catch(fail);
