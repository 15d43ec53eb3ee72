// File access from inside dsh: a subject in a container could plant links that the gate must not follow from outside.
import { existsSync, lstatSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

export const fileOperations = {
  remove: ({ path }) => rmSync(path, { recursive: true, force: true, maxRetries: 3 }),
  readFile: ({ path }) => (existsSync(path) ? readFileSync(path, 'base64') : null),

  writeFile({ path, base64, flag }) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, base64, { encoding: 'base64', flag })
  },

  /** Each file below `path`, with its size and the time of its last change. */
  listFiles({ path, skipped = [] }) {
    const files = {}
    function visit(entry) {
      const stats = skipped.some((prefix) => entry.startsWith(prefix)) ? undefined : lstatSync(entry, { throwIfNoEntry: false })
      if (stats?.isDirectory()) readdirSync(entry).forEach((name) => visit(join(entry, name)))
      else if (stats?.isFile()) files[entry] = [stats.size, stats.mtimeMs]
    }
    visit(path)
    return files
  },
}
