// node main.mjs BOOTROM FLASH_IMAGE PORT: runs a Pico, and prints its address once it can be reached.
// tools/pico.py starts this, and ends it by closing its standard input.
import { readFileSync } from 'node:fs';
import { Chip } from './chip.mjs';
import { SerialBridge } from './serial.mjs';

const SLICE_NANOS = 250_000;

const [romPath, imagePath, port] = process.argv.slice(2);
const chip = new Chip(readFileSync(romPath), readFileSync(imagePath));
const serial = new SerialBridge(chip.mcu, Number(port), (bound) => console.log(`socket://127.0.0.1:${bound}`));
process.stdin.on('end', () => process.exit()).resume();

// Emulated time never runs ahead of the wall clock, so that time-outs mean the same on both ends.
let dueMs = performance.now();
function step() {
  serial.exchange();
  chip.run(SLICE_NANOS);
  const nowMs = performance.now();
  dueMs = Math.max(dueMs + SLICE_NANOS / 1e6, nowMs - 1);
  if (dueMs - nowMs >= 1) setTimeout(step, 1);
  else setImmediate(step);
}
step();
