services:
  riskbound:
    build: .
    image: riskbound
    ports:
      # Set a key before you publish the port beyond this machine.
      - "127.0.0.1:8080:8080"
    environment:
      # Passed on from your shell if it is set there.
      - RISKBOUND_API_KEY
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 4g
    tmpfs:
      # Large bodies and replies are stored here. What is in use counts toward the memory limit.
      - /tmp:size=1536m,mode=1777
    stop_grace_period: 60s
    restart: unless-stopped
