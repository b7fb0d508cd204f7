FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY src src
RUN UV_PROJECT_ENVIRONMENT=/opt/garim uv sync --locked --no-dev --no-editable --compile-bytecode \
    --extra postgresql --extra mysql

FROM python:3.15-slim
COPY --from=build /opt/garim /opt/garim
RUN useradd --uid 10001 garim && install -d -o garim /data
ENV PATH=/opt/garim/bin:$PATH
USER garim
WORKDIR /data
VOLUME /data
EXPOSE 8400
ENTRYPOINT ["garim"]
CMD ["serve", "--host", "0.0.0.0"]
