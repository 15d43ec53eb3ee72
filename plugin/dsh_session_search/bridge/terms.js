// Counts a query's terms in a session, and notes which of them stand together. tools/ranking.py does the ranking.
import { excerpt } from './text.js'

// Anywhere but inside a word or a number. Humps, as in `getHTTPServer`, part words; scripts without case have no inside.
const EDGE = /(?<!\p{Ll}(?=\p{Ll})|\p{Lu}(?=\p{Ll}|\p{Lu}(?!\p{Ll}{2}))|\d(?=\d))/uy

function isEdge(text, index) {
  EDGE.lastIndex = index
  return EDGE.test(text)
}

function occurrences(text, terms) {
  const all = []
  terms.forEach(({ pattern, whole }, term) => {
    for (let found; (found = pattern.exec(text)); ) {
      const [start, end] = [found.index, pattern.lastIndex]
      if (isEdge(text, start) && (!whole || isEdge(text, end))) all.push({ term, start, end })
    }
  })
  return all.sort((one, other) => one.start - other.start)
}

/** The `most` passages with the most terms, less those that another one covers. `passages` is keyed by a bit for each term. */
function fullest(passages, most) {
  const kept = []
  for (const [bits, passage] of [...passages].sort(([, one], [, other]) => other.terms.length - one.terms.length)) {
    if (kept.length < most && !kept.some(([others]) => (others & bits) === bits)) kept.push([bits, passage])
  }
  return kept.map(([, passage]) => passage)
}

export function termCounter({ terms, widths, quoted, most }, radius) {
  const compiled = terms.map(({ pattern, whole }) => ({ pattern: new RegExp(pattern, 'giu'), whole }))
  const numbers = terms.map((_, term) => term)

  return function tally(documents) {
    const counts = terms.map(() => 0)
    const lastSeen = terms.map(() => -Infinity)
    const passages = widths.map(() => new Map())
    let length = 0
    documents.forEach(({ seq, text }, position) => {
      // The gap between events keeps a passage that is quoted inside one of them.
      const offset = length + position * widths[quoted]
      for (const { term, start, end } of occurrences(text, compiled)) {
        counts[term] += 1
        lastSeen[term] = offset + start
        widths.forEach((width, scale) => {
          const from = offset + Math.min(start, end - width)
          const bits = lastSeen.reduce((sum, at, other) => (at >= from ? sum | (1 << other) : sum), 0)
          if (passages[scale].has(bits)) return
          const near = numbers.filter((other) => lastSeen[other] >= from)
          const first = Math.min(...near.map((other) => lastSeen[other])) - offset
          passages[scale].set(bits, { terms: near, ...(scale === quoted && { seq, ...excerpt(text, first, end, radius) }) })
        })
      }
      length += text.length
    })
    return { length, counts, passages: passages.map((each) => fullest(each, most)) }
  }
}
