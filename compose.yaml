# okaygate on PostgreSQL. Copy this file beside your okaygate.yaml and .env, and set these in okaygate.yaml:
#
#   listen: 0.0.0.0:8080
#   store: ${DATABASE_URL}
#
# docs/install.md has the steps.

services:
  okaygate:
    image: okaygate
    pull_policy: never # it is made by `docker build --tag okaygate .` in a clone
    env_file: .env
    environment:
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:?add it to .env}
      DATABASE_URL: postgres://okaygate@postgres/okaygate?sslmode=disable&options=-csearch_path%3Dokaygate
      PGPASSWORD: ${POSTGRES_PASSWORD:?add a long, random one to .env} # outside the URL, it needs no escaping
    volumes:
      # Mount an instructions_file or a help_centre in the same way.
      - {type: bind, source: ./okaygate.yaml, target: /data/okaygate.yaml, read_only: true, bind: {create_host_path: false}}
    ports:
      - 127.0.0.1:8080:8080 # plain HTTP, for your TLS proxy
    read_only: true # so a config that still names a SQLite file fails at once
    tmpfs: /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits: {nofile: 65536} # each turn and each request takes one
    init: true
    restart: unless-stopped
    stop_grace_period: 30s # longer than the config's drain
    healthcheck:
      # By name, so that a server which listens only on loopback is not healthy.
      test: [CMD, wget, -q, -O, /dev/null, "http://okaygate:8080/readyz"]
      interval: 5s
      start_period: 30s
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: okaygate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?add a long, random one to .env}
    configs:
      - {source: schema, target: /docker-entrypoint-initdb.d/schema.sql}
    volumes:
      - postgres:/var/lib/postgresql
    restart: unless-stopped
    healthcheck:
      # By TCP, which the image opens only once it has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=okaygate]
      interval: 5s
      start_period: 60s

configs:
  schema:
    content: CREATE SCHEMA okaygate;

volumes:
  postgres:
