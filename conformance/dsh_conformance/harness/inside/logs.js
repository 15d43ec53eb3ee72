// The latest lines that were logged or written to stderr, so that a failed call can be shown with its own.
import { format } from 'node:util'

const KEPT_LINES = 8
const LONGEST_LINE = 2000
const DEBUG = 3

/** Cut between words, so that no part of a secret is left. */
export const clipped = (text) => (text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE).replace(/\S*$/, '')}…` : text)

export function watchLogs(ctx) {
  let lines = []
  const keep = (text) => (lines = [...lines, clipped(text).trimEnd()].slice(-KEPT_LINES))

  ctx.logger.exporter({ levels: { default: DEBUG }, export: ({ args }) => keep(format(...args)) })
  const { write } = process.stderr
  process.stderr.write = function (chunk, ...rest) {
    keep(String(chunk))
    return write.call(this, chunk, ...rest)
  }
  return { takeLog: () => lines.splice(0) }
}
