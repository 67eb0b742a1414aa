// Runs a test binary built for wasm32-unknown-unknown. It cannot print, but a failing test traps.
import { readFileSync } from "node:fs";

const path = process.argv[2];
const { instance } = await WebAssembly.instantiate(readFileSync(path));
process.exitCode = instance.exports.main(0, 0);
console.log(`${path}: exit code ${process.exitCode}`);
