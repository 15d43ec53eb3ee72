// To load its file-locking addon, the packed dsh first unpacks 2,700 unrelated files into the home, which is new for
// each boot. That takes as long as three boots. The same addon loads as well when it is unpacked alone.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'

export function unpackLockAddonAlone(folder) {
  const { dlopen } = process
  process.dlopen = (module, path, ...flags) => {
    if (!/snapshot.*node-addon-system-.*system\.node$/.test(path)) return dlopen.call(process, module, path, ...flags)
    mkdirSync(folder, { recursive: true })
    const unpacked = join(folder, basename(path))
    // Another process on this home may have the file mapped, and would crash if it were overwritten in place.
    writeFileSync(`${unpacked}.${process.pid}`, readFileSync(path))
    renameSync(`${unpacked}.${process.pid}`, unpacked)
    return dlopen.call(process, module, unpacked, ...flags)
  }
  // The addon's loader makes a diagnostic report, which would look up the host name of each open socket.
  process.report.excludeNetwork = true
}
