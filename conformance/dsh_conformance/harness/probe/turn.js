// Runs a real agent turn against replies that Python scripted. The model's server lives here, so it needs only dsh's loopback.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { load } from './values.js'

export function turnOperations(ctx) {
  let replies = []
  let requests = []
  let listening

  async function answer(request, response) {
    requests.push(JSON.parse(await text(request)))
    const [, stream] = Object.entries(replies.shift() ?? {}).find(([path]) => request.url.includes(path)) ?? []
    response.writeHead(stream ? 200 : 400, { 'content-type': 'text/event-stream' }).end(stream)
  }

  return {
    async serveModel({ port }) {
      await (listening ??= once(createServer(answer).listen(port, '127.0.0.1'), 'listening'))
    },

    /** Returns what the model was sent. The session stays in the store, as any would. */
    async turn({ sessionId, prompt, script, agentOptions }) {
      replies = script
      requests = []
      const { createUserMessage } = await load(ctx, 'dsh-llm')
      const handle = await ctx.get('agents').create({ sessionId, meta: { cwd: process.cwd() }, agentOptions })
      try {
        handle.agent.followup(createUserMessage({ content: [{ type: 'text', text: prompt }], source: { kind: 'user' } }))
        await handle.agent.whenIdle()
        await ctx.get('sessions').flush(handle.agent.session)
        return { requests, ending: handle.agent.session.snapshotEvents().findLast(({ type }) => type === 'turn/end')?.data.reason }
      } finally {
        await handle.dispose()
      }
    },
  }
}
