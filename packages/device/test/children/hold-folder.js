// Locks a folder and waits, as a process or as a worker thread.
import { FolderLock } from "../../dist/locks/writers.js";

new FolderLock("holder", process.argv[2]);
console.log("held");
setTimeout(() => {}, 60_000);
