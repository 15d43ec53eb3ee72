// The real agent on whose behalf tools are called, and its turns against replies that Python scripted.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { load } from './values.js'

export function agentOperations(ctx) {
  let handle
  let script = []
  let requests = []

  /** A reply is picked by its cues and never used up, so the subject may call the model too. */
  async function answer(request, response) {
    const body = await text(request)
    requests.push(body)
    const { streams } = script.findLast(({ cues }) => cues.every((cue) => body.includes(cue)))
    const [, stream] = Object.entries(streams).find(([path]) => request.url.includes(path)) ?? []
    response.writeHead(stream ? 200 : 400, { 'content-type': 'text/event-stream' }).end(stream)
  }

  async function dismissCaller() {
    const leaving = handle
    handle = undefined
    if (!leaving) return
    await ctx.get('sessions').flush(leaving.agent.session)
    await leaving.dispose()
  }

  return {
    caller: () => handle?.agent,
    dismissCaller,

    /** The model's server lives here, so it needs only dsh's loopback. It must not keep a dsh alive that has given up. */
    async serveModel({ port, replies }) {
      script = replies
      await once(createServer(answer).listen(port, '127.0.0.1').unref(), 'listening')
    },

    /** Returns the events that the harness and its plugins added to the session. */
    async seatCaller({ header, events, agentOptions }) {
      await dismissCaller()
      handle = await ctx.get('agents').create({ sessionId: header.id, seed: events, meta: header, agentOptions })
      await ctx.get('sessions').flush(handle.agent.session)
      return handle.agent.session.snapshotEvents().slice(events.length)
    },

    /** Returns what the model was sent, and how the turn ended. */
    async turn({ prompt, replies }) {
      const { agent } = handle
      const { createUserMessage } = await load(ctx, 'dsh-llm')
      script = replies
      requests = []
      agent.followup(createUserMessage({ content: [{ type: 'text', text: prompt }], source: { kind: 'user' } }))
      await agent.whenIdle()
      await ctx.get('sessions').flush(agent.session)
      return { requests, ending: agent.session.snapshotEvents().findLast(({ type }) => type === 'turn/end')?.data.reason }
    },
  }
}
