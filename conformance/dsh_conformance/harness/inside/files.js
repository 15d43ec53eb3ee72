// File access from inside dsh: a subject in a container could plant links that the gate must not follow from outside.
import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { zstdCompressSync } from 'node:zlib'

function remove({ path, spared }) {
  if (path === spared) return
  if (!spared?.startsWith(path + sep) || !lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    return rmSync(path, { recursive: true, force: true, maxRetries: 3 })
  }
  for (const name of readdirSync(path)) remove({ path: join(path, name), spared })
}

export const fileOperations = {
  remove,
  appendToLog: ({ path, text }) => appendFileSync(path, path.endsWith('.zstd') ? zstdCompressSync(text) : text),
  readFile: ({ path }) => (existsSync(path) ? readFileSync(path, 'base64') : null),

  writeFile({ path, base64 }) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, base64, 'base64')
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
