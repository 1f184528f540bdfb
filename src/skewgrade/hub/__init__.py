"""A JupyterHub for one course on one Linux server.

setup -> accounts, environment, configs, privacy    start -> settings, logins    doctor -> health
"""
