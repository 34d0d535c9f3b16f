"""Drives generators and engines to their end."""

import spoke_runtime


def params_for(model, guidance=None, **options):
    params = spoke_runtime.GeneratorParams(model)
    params.set_search_options(**options)
    if guidance:
        params.set_guidance(*guidance)
    return params


def started(model, prompt, **options):
    generator = spoke_runtime.Generator(model, params_for(model, **options))
    generator.append_tokens(prompt)
    return generator


def finish(generator):
    while not generator.is_done():
        generator.generate_next_token()
    return sequences(generator)


def sequences(generator):
    count = len(generator.get_next_tokens())
    return [generator.get_sequence(index).tolist() for index in range(count)]


def answer_alone(model, prompt, **options):
    return finish(started(model, prompt, **options))[0][len(prompt) :]


def request_for(model, prompt, **options):
    request = spoke_runtime.Request(params_for(model, **options))
    request.add_tokens(prompt)
    request.set_opaque_data([])
    return request


def take(request):
    while request.has_unseen_tokens():
        request.get_opaque_data().append(request.get_unseen_token())


def drain(engine):
    while request := engine.step():
        take(request)
