// Counts a query's terms in a session, and notes which of them stand together. tools/ranking.py does the ranking.
import { excerpt } from './text.js'

// Anywhere but inside a word or a number. Humps, as in `getHTTPServer`, part words; scripts without case have no inside.
const EDGE = /(?<!\p{Ll}(?=\p{Ll})|\p{Lu}(?=\p{Ll}|\p{Lu}(?!\p{Ll}{2}))|\d(?=\d))/uy

function isEdge(text, index) {
  EDGE.lastIndex = index
  return EDGE.test(text)
}

/** Where each term stands, in order, as if the documents were one text with `gap` characters between them. */
function occurrences(documents, anyTerm, terms, gap) {
  const all = []
  let offset = 0
  for (const document of documents) {
    const { text } = document
    for (let found; (found = anyTerm.exec(text)); ) {
      const { index } = found
      anyTerm.lastIndex = index + (text.codePointAt(index) > 0xffff ? 2 : 1) // Terms may overlap.
      if (!isEdge(text, index)) continue
      terms.forEach(({ pattern, whole }, term) => {
        pattern.lastIndex = index
        if (!pattern.test(text) || (whole && !isEdge(text, pattern.lastIndex))) return
        all.push({ term, document, offset, start: offset + index, end: offset + pattern.lastIndex })
      })
    }
    offset += text.length + gap
  }
  return all
}

/** The `most` stretches of up to `width` characters with the most terms, less those that another one covers. */
function passagesOf(found, width, most) {
  const distinct = new Map() // By a bit for each term.
  const inside = new Int32Array(32)
  let [first, bits, size] = [0, 0, 0]
  found.forEach(({ term, end }, last) => {
    if (inside[term]++ === 0) [bits, size] = [bits | (1 << term), size + 1]
    // From the front goes what is too far away, and what comes again.
    for (; first < last && (found[first].start < end - width || inside[found[first].term] > 1); first++) {
      if (--inside[found[first].term] === 0) [bits, size] = [bits ^ (1 << found[first].term), size - 1]
    }
    if (!distinct.has(bits)) distinct.set(bits, { bits, size, head: found[first], end })
  })
  const kept = []
  for (const passage of [...distinct.values()].sort((one, other) => other.size - one.size)) {
    if (!kept.some(({ bits }) => (bits & passage.bits) === passage.bits)) kept.push(passage)
    if (kept.length === most) break
  }
  return kept
}

export function termCounter({ terms, widths, quoted, most }, radius) {
  const anyTerm = new RegExp(terms.map(({ pattern }) => pattern).join('|'), 'giu')
  const compiled = terms.map(({ pattern, whole }) => ({ pattern: new RegExp(pattern, 'iuy'), whole }))
  const quote = ({ head: { document, offset, start }, end }) => excerpt(document, start - offset, end - offset, radius)

  return function tally(documents) {
    // The gap keeps a passage that is quoted inside one event.
    const found = occurrences(documents, anyTerm, compiled, widths[quoted])
    const counts = terms.map(() => 0)
    for (const { term } of found) counts[term] += 1
    const passages = widths.map((width) => passagesOf(found, width, most))
    return {
      length: documents.reduce((sum, { text }) => sum + text.length, 0),
      counts,
      passages: passages.map((each) => each.map(({ bits }) => bits)),
      quotes: passages[quoted].map(quote),
    }
  }
}
