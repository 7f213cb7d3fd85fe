// read_trace.mjs ENGINE_URL TRACE: prints, as JSON, the threads and the trees of events that Chrome's trace engine finds.

/** @typedef {{entry: {name: string, ts: number, dur: number}, children: TreeNode[]}} TreeNode */
/** @typedef {{stack: string[], start: number, duration: number}} Call */

const [engine, path] = /** @type {string[]} */ (Reflect.get(globalThis, "process").argv).slice(2);
const {analyzeTrace} = await import(`${engine}/analyze-trace.mjs`);
const {data} = (await analyzeTrace(path)).parsedTrace;

/** @param {TreeNode} node @param {string[]} callers @returns {Call[]} */
function calls({entry, children}, callers) {
    const stack = [...callers, entry.name];
    return [{stack, start: entry.ts, duration: entry.dur}, ...children.flatMap((child) => calls(child, stack))];
}

const threads = [...data.Renderer.processes].flatMap(([pid, {threads}]) => [...threads].map(([tid, {name, tree}]) => ({
    pid,
    tid,
    name,
    process: data.Meta.processNames.get(pid)?.args.name,
    calls: [...tree?.roots ?? []].flatMap((root) => calls(root, [])),
})));
console.log(JSON.stringify(threads));
