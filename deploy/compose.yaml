# PostgreSQL, a front door with no GPU, and this machine's GPUs. See docs/several-boxes.md.
x-opclock: &opclock
  build: ..
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on:
    database:
      condition: service_healthy
  environment:
    OPCLOCK_DATABASE: postgresql://opclock@database/opclock
    PGPASSWORD: ${DATABASE_PASSWORD:?set DATABASE_PASSWORD}

services:
  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: opclock
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set DATABASE_PASSWORD}
    # Set DATABASE_ADDRESS to an address of this machine that the other boxes can reach.
    ports: ["${DATABASE_ADDRESS:-127.0.0.1}:5432:5432"]
    volumes: ["history:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, opclock]
      interval: 2s
      retries: 30

  front:
    <<: *opclock
    command: [serve, --host, 0.0.0.0, --box, front]
    # For a reverse proxy on this machine, which adds TLS.
    ports: ["127.0.0.1:8642:8642"]

  gpus:
    <<: *opclock
    command: [serve, --require-tokens, --box, "${BOX_NAME:-gpus}"]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

volumes:
  history:
