// The text of a log as a search sees it.

/** Each event's text, without the calls, results and messages that `ignore` names. */
export function* documentsOf(events, textOf, ignore) {
  const toolOfCall = new Map()
  const isKept = (tool) => !ignore.tools.includes(tool)

  function keptText(event) {
    const { type, data } = event
    switch (type) {
      case 'user/message':
        return !ignore.sources.includes(data.source?.plugin ?? data.source?.kind) && textOf(event)
      case 'assistant/message': {
        const content = data.message.content.filter((block) => block.type !== 'tool-call' || isKept(block.name))
        return textOf({ type, data: { message: { content } } })
      }
      case 'tool/call':
        toolOfCall.set(data.callId, data.name)
        return isKept(data.name) && textOf(event)
      case 'tool/result':
        return isKept(toolOfCall.get(data.message.source?.callId)) && textOf(event)
      default:
        return textOf(event)
    }
  }

  for (const event of events) {
    const text = keptText(event)
    if (text) yield { seq: event.seq, text }
  }
}

export const excerpt = ({ seq, text }, start, end, radius) => ({
  seq,
  before: text.slice(Math.max(0, start - radius), start),
  text: text.slice(start, end).replace(/\s+/gu, ' '),
  after: text.slice(end, end + radius),
})

/** The first match in each of the first `most` documents that have one, from `fromSeq` on. */
export function matchesIn(documents, pattern, { most, fromSeq, radius }) {
  const matches = []
  for (const document of documents) {
    const found = document.seq >= fromSeq && pattern.exec(document.text)
    if (found) matches.push(excerpt(document, found.index, found.index + found[0].length, radius))
    if (matches.length === most) break
  }
  return matches
}
